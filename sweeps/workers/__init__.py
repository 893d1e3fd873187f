"""Long-lived workers, on this machine or on Ray. They run whatever they are handed, and never see the study."""
