"""What each chart shows, as plain values. Nothing here imports a drawing library."""
