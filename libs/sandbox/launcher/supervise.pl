# Confines one command, watches it, and ends all that it started. Node cannot make these system calls between fork
# and exec, and Perl makes them with no compiler. No module is loaded, since each would cost every command time.
#
# Descriptor 3 is a socket to Tenon. The plan arrives on it, and the verdict leaves on it. When it closes, because
# Tenon stops the command or has died, the command ends.
use strict;

my ($PR_SET_DUMPABLE, $PR_SET_SECCOMP, $PR_SET_CHILD_SUBREAPER, $PR_SET_NO_NEW_PRIVS) = (4, 22, 36, 38);
my ($AF_UNIX, $AF_INET, $SOCK_STREAM, $SHUT_WR, $WNOHANG, $O_PATH) = (1, 2, 1, 1, 1, 010000000);
my $watch_seconds = 0.1;

my %number = map { /^SYS_(\w+)/ ? ($1, 0 + $ENV{$_}) : () } keys %ENV;
open my $tenon, '+<&=', 3 or die "descriptor 3: $!\n";
my %plan = read_plan();

sub call {
  my ($name, @arguments) = @_;
  my $result = syscall $number{$name}, @arguments;
  return $result >= 0 ? $result : die "$name: $!\n";
}

# A length on a line, then names and values with a NUL after each. A name may repeat.
sub read_plan {
  my $length = <$tenon> // exit;
  read($tenon, my $text, $length) == $length or exit 1;
  my %values;
  push @{ $values{$1} }, $2 while $text =~ /([^\0]*)\0([^\0]*)\0/g;
  return %values;
}

sub slurp {
  open my $file, '<', $_[0] or return '';
  local $/;
  return scalar <$file>;
}

sub readable {
  my ($seconds, @descriptors) = @_;
  my $set = '';
  vec($set, $_, 1) = 1 for @descriptors;
  return select($set, undef, undef, $seconds) > 0 ? grep { vec $set, $_, 1 } @descriptors : ();
}

# Moves what is there to read. False at the end.
sub relay {
  my ($from, $to) = @_;
  sysread $from, my $bytes, 65536 or return 0;
  while (length $bytes) {
    my $written = syswrite $to, $bytes or return 0;
    $bytes = substr $bytes, $written;
  }
  return 1;
}

# The command's network has only loopback. This leads one port of it to the proxy's socket, and says
# whose each connection is, for programs that cannot give a proxy a password.
sub forward_to_proxy {
  my ($port, $path, $password) = @_;
  socket my $listener, $AF_INET, $SOCK_STREAM, 0 or die "socket: $!\n";
  bind $listener, pack('S n C4 x8', $AF_INET, $port, 127, 0, 0, 1) and listen $listener, 128 or die "listen: $!\n";
  return if fork // die "fork: $!\n";
  $SIG{CHLD} = 'IGNORE';
  while (1) {
    accept my $client, $listener or next;
    next if fork // 1;
    socket my $proxy, $AF_UNIX, $SOCK_STREAM, 0;
    connect $proxy, pack('S Z108', $AF_UNIX, $path) or exit;
    syswrite $proxy, $password and sysread $proxy, my $accepted, 1 or exit;
    my ($from, $to) = (fork // exit) ? ($client, $proxy) : ($proxy, $client);
    1 while relay($from, $to);
    shutdown $to, $SHUT_WR;
    exit;
  }
}

sub restrict_with_landlock {
  my $attributes = pack 'Q3', @{ $plan{landlock} };
  my $ruleset = call('landlock_create_ruleset', $attributes, length $attributes, 0);
  for (@{ $plan{allow_path} }) {
    my ($access, $path) = split / /, $_, 2;
    sysopen my $handle, $path, $O_PATH or die "$path: $!\n";
    call('landlock_add_rule', $ruleset, 1, pack('Q l', $access, fileno $handle), 0);
  }
  call('landlock_add_rule', $ruleset, 2, pack('Q Q', 2, $_), 0) for @{ $plan{allow_port} };
  call('landlock_restrict_self', $ruleset, 0);
}

sub become_command {
  setpgrp;
  chdir $plan{folder}[0] or die "$plan{folder}[0]: $!\n";
  umask 022;
  for (@{ $plan{rlimit} }) {
    my ($resource, $wanted) = map { 0 + $_ } split;
    syscall $number{prlimit64}, 0, $resource, 0, my $old = "\0" x 16;
    my $ceiling = (unpack 'Q2', $old)[1];
    call('prlimit64', 0, $resource, pack('Q2', ($wanted < $ceiling ? $wanted : $ceiling) x 2), 0);
  }
  # When memory runs out, the kernel is to pick the command and not Tenon.
  call('prctl', $PR_SET_DUMPABLE, 1, 0, 0, 0);
  if (open my $score, '>', '/proc/self/oom_score_adj') { print $score 1000 }
  call('prctl', $PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  restrict_with_landlock() if $plan{landlock};
  if ($plan{seccomp}) {
    my $filter = pack 'H*', $plan{seccomp}[0];
    call('prctl', $PR_SET_SECCOMP, 2, pack('S x6 P', length($filter) / 8, $filter), 0, 0);
  }
  %ENV = map { split /=/, $_, 2 } @{ $plan{env} };
  my @command = @{ $plan{argument} };
  exec { $command[0] } @command;
  print STDERR "$command[0]: $!\n";
  exit 127;
}

sub threads_of {
  opendir my $threads, "/proc/$_[0]/task" or return;
  return grep { /^\d/ } readdir $threads;
}

# As a subreaper, this process inherits every orphan, so none leaves the tree.
sub descendants {
  my @found = ($$);
  for (my $next = 0; $next < @found; $next++) {
    my $pid = $found[$next];
    push @found, split ' ', slurp("/proc/$pid/task/$_/children") for threads_of($pid);
  }
  return @found[1 .. $#found];
}

sub exceeded_limit {
  my ($threads, $kilobytes);
  for my $status (map { slurp("/proc/$_/status") } descendants()) {
    $threads += $1 if $status =~ /^Threads:\s+(\d+)/m;
    $kilobytes += $1 while $status =~ /^Rss(?:Anon|Shmem):\s+(\d+)/mg;
  }
  return $threads > $plan{processes}[0] ? 'processes' : $kilobytes > $plan{kilobytes}[0] ? 'memory' : undef;
}

# All are stopped first, or a process that forks in a loop would refill each place that is freed.
sub end_descendants {
  my %stopped;
  until (waitpid(-1, $WNOHANG) == -1) {
    while (my @running = grep { !$stopped{$_}++ } descendants()) { kill 'STOP', @running }
    kill 'KILL', descendants();
    select undef, undef, undef, 0.001;
    1 while waitpid(-1, $WNOHANG) > 0;
  }
}

sub now {
  syscall $number{clock_gettime}, 1, my $time = "\0" x 16;
  my ($seconds, $nanoseconds) = unpack 'q2', $time;
  return $seconds + $nanoseconds / 1e9;
}

-e "/proc/$$/task/$$/children" or die "this kernel does not list a process's children in /proc\n";
# Whatever Tenon itself inherited is not for the command.
call('close_range', 4, 0xffffffff, 0);
call('prctl', $PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
call('prctl', $PR_SET_DUMPABLE, 0, 0, 0, 0);
forward_to_proxy(@{ $plan{forward} }) if $plan{forward};

# Node's "pipes" are sockets, which /dev/stdout and /dev/stderr cannot open. One real pipe also keeps the two in order.
my ($output, $output_end);
pipe $output, $output_end or die "pipe: $!\n" if $plan{merge_output};
my $command = fork // die "fork: $!\n";
if ($command == 0) {
  if ($output) { open STDOUT, '>&', $output_end; open STDERR, '>&', $output_end }
  become_command();
}
close $output_end if $output;
$SIG{PIPE} = 'IGNORE';

my $exit = syscall $number{pidfd_open}, $command, 0;
my ($verdict, $next_watch) = (undef, now() + $watch_seconds);
until ($verdict) {
  for my $ready (readable($watch_seconds, fileno $tenon, $exit < 0 ? () : $exit, $output ? fileno $output : ())) {
    if ($ready == fileno $tenon) { $verdict = 'stopped' }
    elsif ($ready != $exit) { relay($output, \*STDOUT) or undef $output }
  }
  while ((my $pid = waitpid -1, $WNOHANG) > 0) {
    $verdict = 'exit ' . ($? & 127 ? 128 + ($? & 127) : $? >> 8) if $pid == $command;
  }
  next if $verdict || now() < $next_watch;
  ($verdict, $next_watch) = (exceeded_limit(), now() + $watch_seconds);
}

end_descendants();
1 while $output && readable(0, fileno $output) && relay($output, \*STDOUT);
# Tenon need not wait while the kernel takes the namespaces down.
shutdown $_, $SHUT_WR for \*STDOUT, \*STDERR;
syswrite $tenon, $verdict;
shutdown $tenon, $SHUT_WR;
