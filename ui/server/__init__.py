"""The web server around the pages: the gate, access, routes and lifespan."""
