"""The networks of the learners. Their submodules' names are the weight names in stored policy files."""
