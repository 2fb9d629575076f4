//! Path grants and transactions on a shared folder, for skillcell
