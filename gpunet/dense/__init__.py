"""Users' dense matrices: stacks of them, one large network by panels, and one under test."""
