#compdef lockbench

local -i dashes=${words[(i)--]}
if (( dashes < CURRENT )); then
	shift dashes words
	(( CURRENT -= dashes ))
	_normal
	return
fi
local -a offers=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
offers=(${${offers//:/\\:}/$'\t'/:})
_describe lockbench offers || _files
