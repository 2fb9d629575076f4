//! Model providers and the agent loop of skillcell
