"""The lifecycle on one machine, with processes for pods."""
