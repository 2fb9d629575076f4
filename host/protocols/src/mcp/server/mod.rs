//! Our tools, for any client.
