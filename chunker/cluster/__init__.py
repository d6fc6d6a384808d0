"""Ray. A module that imports it at its top is imported only inside `session.ray_session`."""
