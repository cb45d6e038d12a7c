"""What each command does, beside the path from evidence to verdict. They use that path, and it does not know them."""
