"""The outcome model: label a pool of testbenches, train heads on it, measure them, and turn the flywheel."""
