"""What the recipes share: a simulated corpus, Make rules and the layout of results."""
