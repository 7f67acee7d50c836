"""Small MDPs with exact solvers: the methods without sampling error, for tests and for teaching."""
