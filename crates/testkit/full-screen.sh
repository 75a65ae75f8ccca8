# A full-screen program that draws once, and after that only adds to what it believes is on the screen. So unlike an
# editor, it never mends a screen that was restored wrongly. Each key adds a line, and `q` quits.
stty raw -echo
printf '\033[?1049h\033[?1h\033[H\033[2J\033[7m HEADER \033[0m\033[5;1H\033(0lqqk\033(B FOOTER'
printf '\033[2;4r\033[2;3H\033[32mfirst'
while key=$(dd bs=1 count=1 2>/dev/null) && [ "$key" != q ]; do
    printf ' +\r\nkey %s' "$key"
done
printf '\033[0m\033[r\033[?1l\033[?1049l'
stty sane
