WHOSE = "added to the path"
