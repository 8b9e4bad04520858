"""The run folder, its event log, and the queue that gives runs to workers."""
