"""What each picture shows, worked out into plain values. `show.plots` draws them."""
