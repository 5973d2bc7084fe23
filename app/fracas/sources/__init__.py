"""Where a video comes from. Each source gives picture and sound to read, and knows what is missing."""
