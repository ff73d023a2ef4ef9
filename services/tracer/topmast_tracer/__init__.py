"""From detected density to sequenced fragments: dense points, routing and threading."""
