# Each user's last item tests, and the one before it validates.
name: leave_last_out
