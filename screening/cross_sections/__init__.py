"""Total and partial electron-impact ionization cross sections."""
