"""Files that hold many pictures together with their labels."""
