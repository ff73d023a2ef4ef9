"""MAINMAST (Terashi and Kihara, 2018): one chain, traced from density alone."""
