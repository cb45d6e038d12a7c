"""What is built on the core. These use it, and it does not know them."""
