//! Finds and loads skills, for skillcell
