"""What is worked out about images, before any tool puts it into words. A camera's x is right, y down and z forward."""
