"""The timeline: an agent that goes round in circles, or acts without looking."""
