"""The descriptions of each package's figures, in a module of the same name. None of them imports a drawing library."""
