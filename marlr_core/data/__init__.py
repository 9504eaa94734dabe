"""Tables: reading them, and coding their rows as sets of levels."""
