"""`radscribe plan`: what a run would do and cost. Its trials write only to a folder of their own."""
