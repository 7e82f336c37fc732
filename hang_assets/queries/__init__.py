"""What the commands ask of a store. Each query reads the warehouse, writes nothing, and returns a typed answer."""
