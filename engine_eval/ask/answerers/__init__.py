"""What answers the questions. Each kind gives its raw output, which is read when it is scored."""
