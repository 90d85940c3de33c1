"""Values as data: how they are encoded, compared and shown."""
