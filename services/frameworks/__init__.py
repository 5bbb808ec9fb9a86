"""Adapters for agent frameworks: a module for each, which alone imports that framework."""

from scorekeeper.services.frameworks.tracker import conversation

__all__ = ["conversation"]
