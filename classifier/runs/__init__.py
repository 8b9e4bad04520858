"""What a run stores: its folder, event log and scores, and project files."""
