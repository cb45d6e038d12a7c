"""What commands print: for people, for programs and for CI."""
