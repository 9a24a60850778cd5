# Which way the command of one step was off.
int8 LESS=-1
int8 ABOUT_RIGHT=0
int8 MORE=1
int8 SILENT=127

int64 step      # of the run; a person's correction is about an earlier one
int8 v
int8 w
float64 weight  # the chance that this was the step meant
