"""Turning the logs of Photoshop's ScriptListener into a graph (macros paper, section 3)."""
