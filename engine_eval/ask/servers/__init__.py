"""What the runner serves to an agent: the tools, and the gateway to its model."""
