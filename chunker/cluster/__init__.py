"""Ray. Import the other modules only inside `session.ray_session`, which sets it up."""
