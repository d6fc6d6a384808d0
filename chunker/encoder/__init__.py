"""The answer head: any extractive checkpoint, prepared for this machine."""
