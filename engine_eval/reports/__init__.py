"""Works on finished reports, of any evaluation, through their JSON alone."""
