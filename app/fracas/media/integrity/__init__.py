"""What is seen of loss while a file is read, and the gaps that follow from it."""
