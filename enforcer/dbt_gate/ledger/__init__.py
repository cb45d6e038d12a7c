"""What the enforcer remembers, in the gate schema."""
