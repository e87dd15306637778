"""Servers on loopback that behave as the public services do."""
