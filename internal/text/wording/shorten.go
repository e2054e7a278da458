package wording

import "strings"

// omission stands for the middle of a text that was shortened.
const omission = " … "

// Shorten drops the middle of valid text that is longer than limit bytes. A wrapped error
// begins with what was being done and ends with its cause, so the end gets most of the room.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	room := max(0, limit-len(omission))
	head, tail := text[:room/3], text[len(text)-(room-room/3):]
	// Whole words are kept, unless that would waste much of the room.
	if at := strings.LastIndexByte(head, ' '); at > len(head)/2 {
		head = head[:at]
	}
	if at := strings.IndexByte(tail, ' '); at >= 0 && at < len(tail)/4 {
		tail = tail[at+1:]
	}
	head, _, _ = strings.Cut(head, omission)
	return strings.ToValidUTF8(head, "") + omission + strings.ToValidUTF8(tail, "")
}
