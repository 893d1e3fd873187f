"""From what users type to checked settings, and the objects that they name."""
