"""What every other part needs: errors, storage, the workspace, images and threads."""
