"""Versioned, idempotent messages between the operator, agents and ranks."""
