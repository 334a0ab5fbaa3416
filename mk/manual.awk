# Turns the help of each command into mdoc. An option that was described alike before is only named.

function plain(text) {
	gsub(/\\/, "\\e", text)
	gsub(/\. /, ".\n\\\\\\&", text)
	return "\\&" text
}

function flags(names) {
	gsub(/, /, " , ", names)
	gsub(/^-/, "Fl ", names)
	gsub(/ -/, " Fl ", names)
	return names
}

function end_option(    words, count, takes) {
	if (option == "")
		return
	count = split(option, words, " ")
	takes = words[count] ~ /^-/ ? "" : words[count--]
	if ((option, help) in home) {
		if (!(home[option, help] in shared))
			homes[++home_count] = home[option, help]
		shared[home[option, help]] = shared[home[option, help]] "." flags(words[count]) " ,\n"
	} else {
		home[option, help] = command
		if (!in_list++)
			print ".Bl -tag -width Ds"
		print ".It " flags((count > 1 ? words[1] " " : "") words[count]) (takes == "" ? "" : " Ar " takes)
		print plain(help)
	}
	option = ""
}

function end_options(    i) {
	end_option()
	if (in_list)
		print ".El"
	for (i = 1; i <= home_count; i++) {
		sub(/ ,\n$/, " .", shared[homes[i]])
		print ".Pp\nAs for\n.Cm " homes[i] " :\n" shared[homes[i]]
		delete shared[homes[i]]
	}
	in_list = home_count = 0
}

function end_examples() {
	if (part == "examples")
		print ".Ed"
}

/^usage: / {
	end_examples()
	command = $3
	print ".Ss " substr($0, length("usage: ") + 1)
	part = "purpose"
	next
}
/^$/ { next }
part == "purpose" { print plain($0); part = "options"; next }
part == "options" && /^[A-Z][a-z ]*:$/ && !/^Examples/ { next }
part == "options" && /^  -/ {
	end_option()
	option = substr($0, 3, 22)
	help = substr($0, 25)
	next
}
part == "options" && /^   +\[/ { sub(/^ +/, " "); help = help $0; next }
part == "options" { end_options(); part = "details"; if (!/^Examples/) print ".Pp" }
/^Examples:/ { print ".Bd -literal"; part = "examples"; next }
part == "examples" { sub(/^  /, ""); gsub(/\\/, "\\e"); print; next }
{ print plain($0) }
END { end_examples() }
