package parse_test

import "testing"

func TestWhatALineMeansWhateverItsLevel(t *testing.T) {
	const failed, step, gaveUp = "error Kite.sky.test beach/red", "step Kite.sky.test beach/red", "terminal Kite.sky.test beach/red"
	calm := kitePass + errorField("no wind")
	for line, want := range map[string]string{
		// Failures below the error level.
		jsonLine("debug", "Cannot launch", calm):                    failed,
		jsonLine("info", "Launch failed", calm):                     failed,
		jsonLine("warn", "Couldn't tie the string", calm):           failed,
		jsonLine("info", "Finished reconciling", calm):              failed,
		jsonLine("info", "Unable to launch: no wind", kitePass):     failed,
		jsonLine("info", "Cannot read the gauge, ignoring", calm):   step,
		jsonLine("info", "Failed to look up; using defaults", calm): step,
		jsonLine("info", "Invalid ribbon", calm):                    step,
		jsonLine("warn", "Launch failed: no wind", kitePass):        failed,
		jsonLine("info", "Error count: 0", kitePass):                step,
		jsonLine("info", "Waiting for wind", calm):                  step,
		jsonLine("info", "Checked the error budget", kitePass):      step,

		jsonLine("info", "Cannot launch", kitePass+errorField("<nil>")):                  step,
		jsonLine("info", "Cannot create", kitePass+errorField(`pod "a" already exists`)): step,
		jsonLine("info", "Cannot send", `"namespace":"beach","name":"red","err":"x"`):    "",
		jsonLine("warn", "Cannot render: no view", `"controller":"orders","name":"ann"`): "step ? ?/ann",

		// Notices at the error level.
		jsonLine("error", "WARNING: ignoring two tails", kitePass):       step,
		jsonLine("error", "[warn] the string is old", kitePass):          step,
		jsonLine("error", "spec.tail is deprecated", kitePass):           step,
		jsonLine("error", "Warning: could not launch", kitePass):         failed,
		jsonLine("error", "Warning: the string is old", calm):            failed,
		jsonLine("error", "Informer for strings is gone", kitePass):      failed,
		klogError + `Warning: v1beta1 Kite is old, and goes next summer`: "",

		// Giving up.
		jsonLine("error", "Launch failed, retries exhausted", calm):         gaveUp,
		jsonLine("info", "Max retries reached", kitePass):                   gaveUp,
		jsonLine("error", "Exceeded the maximum number of retries", calm):   gaveUp,
		jsonLine("error", "Launch failed, not requeuing", calm):             gaveUp,
		jsonLine("error", "Dropping item from the work queue", calm):        gaveUp,
		jsonLine("info", "Nothing to do, not requeuing", kitePass):          step,
		jsonLine("error", "Retries exhausted, requeuing", calm):             failed,
		jsonLine("error", "Retry limit reached, backing off", calm):         failed,
		jsonLine("error", "No launch: max retries exceeded", kitePass):      failed,
		jsonLine("info", "Launching with max retries 5", kitePass):          step,
		klogError + `error syncing "beach/red": no wind, giving up`:         "terminal ? beach/red",
		klogError + `Dropping "beach/red" out of the queue: no wind`:        "terminal ? beach/red",
		klogError + `error syncing beach/red: no wind; retries exhausted`:   "terminal ? beach/red",
		klogError + `dropping beach/red after 15 retries: no wind`:          "terminal ? beach/red",
		klogError + `Giving up on beach/red after 5 tries: no wind`:         "terminal ? beach/red",
		klogError + `Too many retries, forgetting beach/red: no wind`:       "terminal ? beach/red",
		logrus + `msg="Error processing beach/red (will retry): no wind"`:   "failure ? beach/red",
		logrus + `msg="Error processing beach/red (giving up): no wind"`:    "terminal ? beach/red",
		logrus + `msg="Max retries reached for uploads/cat: no disk space"`: "",
	} {
		if got := summary(parseLines(line)); got != want {
			t.Errorf("%s\n got %q\nwant %q", line, got, want)
		}
	}
}

func TestAnyProgramMayFailToProcessAPath(t *testing.T) {
	for _, fate := range []string{"will retry", "giving up"} {
		p := parseLines(logrus + `msg="Error processing uploads/cat (` + fate + `): no disk space"`)
		if seen := observations(p); len(seen) != 1 || !seen[0].Detail.Loose || p.Batch().Sources[0].Conduct.IsOperator {
			t.Errorf("%s: want one failure that proves no operator, got %s", fate, summary(p))
		}
	}
}
