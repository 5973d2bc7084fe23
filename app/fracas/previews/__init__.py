"""What a reviewer sees of a video that the service no longer has."""
